// The visible texts that are too small or faint, broken in mid-word, cut, outside their box, or over another text.
(leastPx) => {
  const faults = [];
  const placed = [];
  const texts = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT);
  const range = document.createRange();
  const luminance = (colour) => {
    const [red, green, blue] = colour.match(/[\d.]+/g).map((value) => (value / 255) ** 2.2);
    return 0.2126 * red + 0.7152 * green + 0.0722 * blue + 0.05; // WCAG's, with its allowance for flare
  };
  while (texts.nextNode()) {
    const text = texts.currentNode;
    const parent = text.parentElement;
    if (!text.data.trim() || !parent.checkVisibility({ visibilityProperty: true })) continue;
    if (parent.title === text.data) continue; // a label in a chart, which the page also gives whole
    range.selectNodeContents(text);
    const fault = (what) => faults.push(`${what}: ${text.data.trim()}`);
    const lines = [...range.getClientRects()].filter(({ width }) => width > 0).map(({ left, right, top, bottom, height }) => {
      return { left, right, top: top + height / 4, bottom: bottom - height / 4, text }; // without the leading
    });
    if (parseFloat(getComputedStyle(parent).fontSize) * (parent.getScreenCTM?.().d ?? 1) < leastPx) fault("tiny");
    if (lines.length > text.data.trim().split(/[\s-]+/).length) fault("broken");
    let ground;
    for (let box = parent; box !== document.documentElement; box = box.parentElement) {
      const { overflowX, backgroundColor, display } = getComputedStyle(box);
      if (box !== document.body && overflowX === "visible" && backgroundColor === "rgba(0, 0, 0, 0)") continue;
      if (backgroundColor.startsWith("rgb(")) ground ??= backgroundColor;
      if (display === "contents") continue;
      const { left, right, top, bottom } = box.getBoundingClientRect();
      const isOut = (line) => line.left < left - 1 || line.right > right + 1 || line.top < top || line.bottom > bottom;
      if (lines.some(isOut)) fault("cut");
    }
    const contrast = luminance(getComputedStyle(parent).color) / luminance(ground);
    if (Math.max(contrast, 1 / contrast) < 4.4) fault("faint");
    const overlap = (a, b) => a.left < b.right - 1 && b.left < a.right - 1 && a.top < b.bottom && b.top < a.bottom;
    const under = placed.find((other) => lines.some((line) => overlap(line, other)));
    if (under) fault(`over "${under.text.data.trim()}"`);
    placed.push(...lines);
  }
  return faults;
}

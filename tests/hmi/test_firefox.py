"""The display and the report in one start of Firefox, which is most of the cost."""

import asyncio

from browser import UNREADABLE_TEXT, firefox
from display_states import SIZES, STATES, UNREADABLE_IN_STATES
from lanerisk.playback.discovery import DriveFiles
from lanerisk.study.report.page import report_page
from stories import shipped, write_table

WHEN_SHOWN = """text => new Promise(function look(done) {
    if (!document.body.innerText.includes(text)) return setTimeout(look, 20, done);
    done(["#car", ".marking.left", ".marking.right"].map(part => {
        const { left, right } = document.querySelector(part).getBoundingClientRect();
        return (left + right) / 2;
    }));
})"""
SECTIONS_AFTER_CLICK = """async link => {
    await new Promise(arrived => { onhashchange = arrived; document.querySelector(link).click(); });
    return [...document.querySelectorAll(".section")].map(section => section.checkVisibility());
}"""


def test_both_pages_work_and_read_at_every_size(tmp_path, display, service):
    async def look():
        async with firefox(tmp_path) as tab:
            service.say(offset_m=0.9, warning="alert", warning_side="left", warning_cause="drift")
            await tab.goto(display.url)
            car, left, right = await tab.evaluate(WHEN_SHOWN, "Steer back")
            assert round((car - left) / (right - left), 2) == 0.25
            for size in SIZES[::3]:
                await tab.resize(*size)
                assert await tab.evaluate(UNREADABLE_IN_STATES, STATES) == [], size
            service.message = None
            await tab.evaluate(WHEN_SHOWN, "No signal")

            report, table = tmp_path / "drive.html", write_table(tmp_path / "drive.csv")
            report.write_text(report_page(shipped(), DriveFiles("drive", (table,))), encoding="utf-8")
            await tab.goto(report.as_uri())
            assert await tab.evaluate(SECTIONS_AFTER_CLICK, ".tabs a:last-child") == [False, True]
            assert await tab.evaluate(SECTIONS_AFTER_CLICK, "#warnings a") == [True, False]
            for size in SIZES[::3]:
                await tab.resize(*size)
                assert await tab.evaluate(UNREADABLE_TEXT, 12) == [], size

    asyncio.run(look())

"""A minimal Debian computer in QEMU, with systemd, an emulated CAN controller and no network."""

import shlex
import shutil
import socket
import subprocess
import time

from support import ROOT

PACKAGES = "systemd-sysv,udev,kmod,iproute2,can-utils,linux-image-amd64,tiny-initramfs"
MODULES = "virtio_pci,virtio_blk,crc32c_generic,ext4"
END = "@@ended with"

SHELL_UNIT = f"""
[Unit]
Description=Runs what the test sends over the second serial port
[Service]
ExecStart=sh -c 'stty raw -echo; echo "{END} 0"; cat | sh'
StandardInput=tty
TTYPath=/dev/ttyS1
IgnoreSIGPIPE=no
[Install]
WantedBy=multi-user.target
"""


def add_python(root, platform):
    """Debian's stable release has too old a Python, so a vehicle gets conda-forge's, as the manual says."""
    version = (ROOT / ".python-version").read_text().strip()
    place = ["--prefix", root / "opt/python", "--relocate-prefix", "/opt/python", "--platform", platform]
    source = ["--override-channels", "--channel", "conda-forge", f"python={version}"]
    subprocess.run(["micromamba", "create", "--quiet", "--yes", *place, *source], check=True)


def build_root(root):
    subprocess.run(
        ["mmdebstrap", "--quiet", "--variant=apt", f"--include={PACKAGES}", "bookworm", root], check=True
    )
    add_python(root, "linux-64")
    (kernel,) = (root / "boot").glob("vmlinuz-*")
    release = kernel.name.removeprefix("vmlinuz-")
    subprocess.run(
        ["chroot", root, "mktirfs", "-m", "no", f"--include-modules={MODULES}", "-o", "/initrd", release],
        check=True,
    )
    shutil.copy(kernel, root.parent / "kernel")
    shutil.move(root / "initrd", root.parent / "initrd")
    (root / "etc/systemd/system/test-shell.service").write_text(SHELL_UNIT)
    subprocess.run(["chroot", root, "systemctl", "--quiet", "enable", "test-shell"], check=True)


class Machine:
    def __init__(self, root):
        """Turns the root folder into its disk."""
        self.folder = root.parent
        subprocess.run(["mke2fs", "-q", "-t", "ext4", "-d", root, self.folder / "disk", "3G"], check=True)
        shutil.rmtree(root)
        self._qemu = None

    def power_on(self, root_mode):
        ours, theirs = socket.socketpair()
        options = (
            "-accel tcg -cpu Nehalem -smp 2 -m 1536 -nodefaults -nic none -display none -no-reboot "
            "-kernel kernel -initrd initrd -drive file=disk,format=raw,if=virtio,cache=unsafe "
            "-object can-bus,id=wire -device kvaser_pci,canbus=wire "
            f"-serial file:console.log -chardev socket,id=shell,fd={theirs.fileno()} -serial chardev:shell"
        )
        # The first two spare the emulator work; the third keeps its slow timers from failing the boot.
        kernel_line = f"mitigations=off quiet no_timer_check root=/dev/vda {root_mode} console=ttyS0 panic=-1"
        command = ["qemu-system-x86_64", *options.split(), "-append", kernel_line]
        with theirs:
            self._qemu = subprocess.Popen(
                command, cwd=self.folder, stdin=subprocess.DEVNULL, pass_fds=[theirs.fileno()]
            )
        self._shell, self._lines = ours, ours.makefile(errors="replace")
        self._answer(600)

    def cut_power(self):
        if self._qemu:
            self._qemu.kill()
            self._qemu.wait()
            self._lines.close()
            self._shell.close()

    def attempt(self, command, timeout_s=300):
        """The exit status and output of a shell command."""
        line = f'timeout {timeout_s} sh -ec {shlex.quote(command)} </dev/null 2>&1; printf "\\n{END} $?\\n"\n'
        self._shell.sendall(line.encode())
        return self._answer(timeout_s + 60)

    def run(self, command, timeout_s=300):
        status, output = self.attempt(command, timeout_s)
        assert status == 0, f"{command}\n{output}\n{self.journal()}"
        return output

    def wait_until(self, command, timeout_s=300):
        give_up_s = time.monotonic() + timeout_s
        while (answer := self.attempt(command))[0] != 0:
            assert time.monotonic() < give_up_s, f"{command}\n{answer[1]}\n{self.journal()}"
            time.sleep(1)
        return answer[1]

    def journal(self):
        return self.attempt("journalctl --no-pager --lines 40")[1]

    def _answer(self, timeout_s):
        self._shell.settimeout(timeout_s)
        output = []
        for line in self._lines:
            if END in line:
                return int(line.split()[-1]), "".join(output).strip()
            output.append(line)
        raise AssertionError(f"The machine has stopped.\n{(self.folder / 'console.log').read_text()}")

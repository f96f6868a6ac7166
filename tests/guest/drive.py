"""Breaks the camera, the serial port, the disk and the power of the guest that scripts/guest makes.

Usage: drive.py QEMU KERNEL FOLDER [SCENE...]
"""

import binascii
import json
import queue
import random
import re
import socket
import subprocess
import sys
import threading
import time
from collections.abc import Iterable
from typing import Self

QEMU, KERNEL, FOLDER, *WANTED = sys.argv[1:]
PATIENCE = 600
STORE = "/var/lib/fewsign/signs.db"
VIVID = "/sys/bus/platform/drivers/vivid"
DISCONNECT, BAD_BUFFER, FAILED_START, QUEUE_ERROR = "f0f041", "f0f042", "f0f045", "f0f046"
WRAP_SEQUENCE, WRAP_TIME = "f0f026", "f0f027"
CUTS = 20
# A take that is stored already is not added again, so each gets a frame rate of its own.
TEACH_ONE_MORE = (
    "printf 'clip,gloss,start,frames,fps,width,height\\n1,extra,0,60,%s,640,480\\n' "
    "$((25 + RANDOM % 10)).$RANDOM >/corpus/clips.csv && fewsign enroll --corpus /corpus"
)


class Lines:
    def __init__(self, name: str, stream: Iterable[bytes]) -> None:
        self.lines: queue.Queue[str] = queue.Queue()
        self.seen: list[str] = []
        self.reader = threading.Thread(target=self.read, args=(name, stream), daemon=True)
        self.reader.start()

    def read(self, name: str, stream: Iterable[bytes]) -> None:
        for raw in stream:
            line = raw.decode(errors="replace").strip()
            print(f"  {name}: {line}", flush=True)
            self.seen.append(line)
            self.lines.put(line)

    def expect(self, pattern: str) -> str:
        """Waits for a line that matches, and returns all that came up to it."""
        came, deadline = [""], time.monotonic() + PATIENCE
        while not re.search(pattern, came[-1]):
            came.append(self.lines.get(timeout=max(0, deadline - time.monotonic())))
        return "\n".join(came)


def connect(name: str) -> socket.socket:
    connection = socket.socket(socket.AF_UNIX)
    connection.connect(f"{FOLDER}/{name}")
    return connection


class Guest:
    def __init__(self, *options: str, disk: str = "") -> None:
        command = f"""{QEMU} -M virt -cpu cortex-a57 -m 1024 -nic none -display none -serial stdio -no-reboot
            -kernel {KERNEL} -initrd {FOLDER}/initrd -drive if=virtio,format=raw,file={FOLDER}/disk{disk}
            -qmp unix:{FOLDER}/qmp,server=on,wait=off -chardev socket,id=wire,path={FOLDER}/wire,server=on,wait=off
            -device qemu-xhci -append""".split()
        self.qemu = subprocess.Popen(
            [*command, "loglevel=1 panic=-1 cryptomgr.notests", *options], stdin=subprocess.PIPE, stdout=subprocess.PIPE
        )
        assert self.qemu.stdout
        self.console = Lines("console", self.qemu.stdout)
        self.console.expect("booted")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        """Cuts the power."""
        self.qemu.kill()
        self.qemu.wait()
        self.console.reader.join()

    def type(self, line: str) -> None:
        assert self.qemu.stdin
        self.qemu.stdin.write(line.encode() + b"\n")
        self.qemu.stdin.flush()

    def run(self, line: str, status: int = 0) -> str:
        # Through a pipe, results are JSON.
        self.type(f"({line}; echo status $?) 2>&1 | cat")
        said = self.console.expect(r"^status \d+$")
        assert said.endswith(f"status {status}"), said
        return said

    def serve(self, flags: str) -> None:
        self.type(f"fewsign run {flags} 2>&1 | cat &")

    def manage(self, command: str, **arguments: object) -> None:
        with connect("qmp") as connection, connection.makefile("rw") as qmp:
            for request in ({"execute": "qmp_capabilities"}, {"execute": command, "arguments": arguments}):
                print(json.dumps(request), file=qmp, flush=True)
                reply = next(line for line in map(json.loads, qmp) if "return" in line or "error" in line)
                assert "return" in reply, reply

    def plug_in_serial(self) -> None:
        self.manage("device_add", driver="usb-serial", id="adapter", chardev="wire")


def real_time() -> Guest:
    """Its clock counts a billion instructions as a second, about as one of a Nano's cores does."""
    guest = Guest("-icount", "shift=0")
    guest.run(f"rm -f {STORE}*; cp /store-v1.db {STORE}")
    return guest


def signs() -> None:
    """One service sees the drawn signer, at half speed, through a camera of each format. The serial adapter is unplugged between them."""
    with real_time() as guest:
        guest.run("rmmod vivid")
        guest.serve("--unattended --serial /dev/ttyUSB0")
        guest.console.expect("no camera was found")
        connection = connect("wire")
        wire = Lines("serial", connection.makefile("rb"))
        for number, kind in enumerate(("YUYV", "UYVY", "NV12", "YU12", "MJPG", "GREY")):
            guest.plug_in_serial()
            wire.expect("START")
            connection.sendall(b"$9,PING*%04X\n" % binascii.crc_hqx(b"9,PING", 0xFFFF))
            wire.expect("OK,9")
            guest.run(f"insmod /modules/v4l2loopback.ko video_nr={50 + number} max_buffers=4 exclusive_caps=1")
            guest.run(f"feed /dev/video{50 + number} {kind} /{kind}/*")
            heard = wire.expect("FAULT,camera")
            assert re.findall(r"SIGN,(.*)\*", heard) == ["1,wave", "3,two"], heard
            guest.run("until rmmod v4l2loopback; do sleep 0.3; done")
            guest.manage("device_del", id="adapter")
            guest.console.expect("fault: serial port")
        assert not any("wave" in line for line in guest.console.seen)


def camera() -> None:
    """A vivid camera fails in every way that it can."""
    with real_time() as guest:
        guest.run(f"feed /dev/video0 set {WRAP_SEQUENCE}; feed /dev/video0 set {WRAP_TIME}")
        report = guest.run("fewsign doctor", status=1)
        assert "Jetson Nano: NEON" in report and re.search(r'"camera","ok":true.*YUYV.*frames a second', report), report
        guest.serve("")
        guest.console.expect("camera: 640x")
        # The sequence number wraps at the 128th frame, and the time after 16 seconds.
        guest.run("sleep 28")
        assert "another program is using it" in guest.run("fewsign run", status=1)
        assert "does not capture video" in guest.run("fewsign run --input /dev/video1", status=1)
        guest.run(f"for _ in 1 2 3 4 5; do feed /dev/video0 set {BAD_BUFFER}; sleep 0.3; done")
        report = guest.run("fewsign doctor")
        # Though the guest is too slow to look at every frame.
        assert re.search(r"; 2[3-7]\.\d frames a second", report), report
        assert "running: ready" in report and not any('"event":"fault"' in line for line in guest.console.seen)
        replug = f"echo vivid.0 >{VIVID}/unbind; sleep 2; echo vivid.0 >{VIVID}/bind"
        for fault in (
            f"feed /dev/video0 set {QUEUE_ERROR}",
            f"feed /dev/video0 set {FAILED_START}; feed /dev/video0 set {QUEUE_ERROR}",
            f"feed /dev/video0 set {DISCONNECT}; sleep 2; {replug}",
            replug,
        ):
            guest.type(fault)
            guest.console.expect('"event":"fault","fault":"camera"')
            guest.console.expect('"event":"cleared","fault":"camera"')
        assert '"camera":4' in guest.run("fewsign doctor")


def nodes() -> None:
    """A Pi's image processor and a raw sensor come before the camera, whose name is not UTF-8."""
    with real_time() as guest:
        names = r"card_label=bcm2835-isp,raw,$(printf 'cam\351ra')"
        guest.run(f"rmmod vivid; insmod /modules/v4l2loopback.ko video_nr=1,2,3 {names}")
        for node, kind, frames in (1, "YUYV", "YUYV"), (2, "RGGB", "NV12"), (3, "NV12", "NV12"):
            guest.type(f"while feed /dev/video{node} {kind} /{frames}/001; do :; done &")
        guest.run("sleep 2")
        guest.serve("")
        assert "NV12" in guest.console.expect("camera: 320x")
        guest.console.expect("signer_arrived")


def boards() -> None:
    """Each profile is chosen by its device tree, and gives its header's UART. A ribbon camera is told apart."""
    with Guest() as guest:
        guest.run("""echo 'serial = "header"' >/header.toml; rmmod vivid; mount -t tmpfs none /sys/class/tty""")
        # The Orin's tty is laid out as it is from Linux 6.8.
        port = "/tmp/3100000.serial/3100000.serial:0/3100000.serial:0.0"
        guest.run(f"mkdir -p {port} /sys/class/tty/ttyTHS7; ln -s {port} /sys/class/tty/ttyTHS7/device")
        assert "the header's UART is off" in guest.run("fewsign --config /header.toml doctor", status=1)
        guest.run(
            "for tty in ttyTHS0 ttyTHS1 ttyTHS2 ttyTHS7 serial0 ttyAMA0; do mknod -m 600 /dev/$tty c 1 3; done; true"
        )
        for chip, name, port in (
            ("nvidia,tegra210", "Jetson Nano", "ttyTHS1"),
            ("nvidia,tegra186", "Jetson TX2", "ttyTHS2"),
            ("nvidia,tegra194", "Jetson Xavier NX", "ttyTHS0"),
            ("nvidia,tegra234", "Jetson Orin", "ttyTHS7"),
            ("brcm,bcm2711", "Raspberry Pi 4", "serial0"),
            ("brcm,bcm2712", "Raspberry Pi 5", "ttyAMA0"),
        ):
            report = guest.run(
                f"printf 'board\\0{chip}\\0' >/compatible; fewsign --config /header.toml doctor", status=1
            )
            assert name in report and f"/dev/{port}" in report, report
        guest.run("insmod /modules/v4l2loopback.ko video_nr=50")
        guest.type("feed /dev/video50 RGGB /NV12/* &")
        assert "offers RGGB, and none of YUYV" in guest.run("sleep 2; fewsign run", status=1)


def keys() -> None:
    """A sign presses its keys or types its gloss, as the kernel's own event device shows, and no key is left down."""
    with Guest() as guest:
        guest.run(f"rm -f {STORE}*; cp /store-v1.db {STORE}")
        run = "fewsign --config /keys.toml run --unattended --input /corpus"
        alt, shift, left, f12, h, i, space = 56, 42, 105, 88, 35, 23, 57
        for gloss, settings, strokes in (
            ("wave", '[keys]\\nWAVE = "alt+left"', [[alt, left]]),
            ("Hi", "type_glosses = true", [[shift, h], [i], [space]]),
            ("$(printf 'hi\\nhi')", 'type_glosses = true\\nunknown_key = "f12"', [[f12]]),
        ):
            guest.run(f'cp /store-v1.db {STORE}; fewsign signs rename wave "{gloss}"')
            guest.run(f"printf 'store = \"{STORE}\"\\n{settings}' >/keys.toml")
            node = "grep -l Fewsign /sys/class/input/event*/device/name | cut -d/ -f5"
            read = f"until [ -c /dev/input/$({node}) ]; do sleep 0.05; done; cat /dev/input/$({node}) >/pressed"
            guest.run(f"({read}) 2>/dev/null & {run}; wait")
            # An event is 24 bytes, which end in its type, its code and its value.
            events = re.findall(
                r"^(?:\d+ +){8}1 +(\d+) +(\d+) +0$", guest.run("od -An -v -t u2 -w24 /pressed"), re.MULTILINE
            )
            presses = [[(key, 1) for key in stroke] + [(key, 0) for key in stroke[::-1]] for stroke in strokes]
            assert [(int(key), int(value)) for key, value in events] == [one for stroke in presses for one in stroke], (
                events
            )
        assert "modprobe uinput" in guest.run(f"rmmod uinput; {run}", status=1)


def purge() -> None:
    """Purging gives space back to a disk that is full."""
    with Guest() as guest:
        guest.run(f"rm -f {STORE}*; cp /store-v1.db {STORE}; fewsign signs remove wave point two")
        guest.run("cat /dev/zero >/var/lib/fewsign/filler; sync; fewsign signs purge")
        guest.run(
            f"[ $(stat -c %b {STORE}) -lt $(($(stat -c %b /store-v1.db) * 2 / 3)) ] && rm /var/lib/fewsign/filler"
        )
        assert '"gloss":"wide"' in guest.run("fewsign signs export /tmp/whole.db && fewsign signs list")


def disk() -> None:
    """Teaching onto a disk that is full, read-only, or a RAM overlay fails clearly, and recognition goes on."""
    with Guest() as guest:
        guest.run(f"rm -f {STORE}*; cp /store-v1.db {STORE}")
        for damage, cause in (
            ("cat /dev/zero >/var/lib/fewsign/filler; sync; true", "the disk is full"),
            ("rm /var/lib/fewsign/filler; mount -o remount,ro /var/lib/fewsign", "file system is read-only"),
            (
                (
                    "mkdir /ram; mount -t tmpfs ram /ram; mkdir /ram/up /ram/work; mount -t overlay "
                    "-o lowerdir=/var/lib/fewsign,upperdir=/ram/up,workdir=/ram/work overlay /var/lib/fewsign"
                ),
                "would vanish at the next boot",
            ),
        ):
            guest.run(damage)
            assert cause in guest.run("fewsign enroll --corpus /corpus", status=1)
            assert '"gloss":"wave"' in guest.run("fewsign run --input /corpus")
            guest.run(f"cmp /store-v1.db {STORE}")


def power() -> None:
    """The disk is slow, so that most cuts fall in a write."""
    chance, acknowledged, mid_write = random.Random(0), 0, 0
    for cut in range(CUTS + 1):
        with Guest(disk=",throttling.iops-write=25") as guest:
            guest.run(
                f"echo 'store = \"{STORE}\"' >/etc/fewsign/config.toml; echo 'matcher = \"dtw\"' >>/etc/fewsign/config.toml"
            )
            if cut == 0:
                guest.run(f"rm -f {STORE}*; {TEACH_ONE_MORE}")
                acknowledged = 1
            mid_write += "journal" in guest.run("ls /var/lib/fewsign")
            (stored,) = map(int, re.findall(r'"examples":(\d+)', guest.run("fewsign signs list")))
            assert acknowledged <= stored <= acknowledged + 1, (acknowledged, stored)
            guest.run("fewsign signs export /tmp/whole.db")
            guest.type(f"while {TEACH_ONE_MORE}; do :; done | cat")
            guest.console.expect('"examples"')
            time.sleep(chance.uniform(0, 2))
        acknowledged = int(re.findall(r'"examples":(\d+)}', "\n".join(guest.console.seen))[-1])
    print(f"{CUTS} cuts, {mid_write} of them in a write, lost none of {stored} examples")
    assert mid_write > 0


if __name__ == "__main__":
    scenes = {scene.__name__: scene for scene in (signs, camera, nodes, boards, keys, purge, disk, power)}
    for name in WANTED or scenes:
        print(f"== {name}: {scenes[name].__doc__}", flush=True)
        scenes[name]()
        print(f"== {name} passed", flush=True)

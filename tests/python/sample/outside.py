"""Functions whose branches depend on the world outside the process."""

import asyncio
import configparser
import getpass
import json
import os
import platform
import random
import socket
import subprocess
import sys
import time
import tomllib
import urllib.error
import urllib.request
import uuid
from datetime import date, datetime
from pathlib import Path

LIMITS = Path(__file__).parent / "etc" / "limits.toml"
CREW_SECTION = "crew"


def shift():
    now = datetime.now()
    if now.hour >= 22:
        return "night"
    return isinstance(datetime(2000, 1, 1), datetime)


def is_late(due: date):
    return "late" if due < date.today() else "in time"


def wait_for_tide(seconds: int):
    deadline = time.monotonic() + min(seconds, 90)
    while time.monotonic() < deadline:
        time.sleep(30)


async def pause():
    await asyncio.sleep(120)
    return "rested"


def engine_state():
    try:
        done = subprocess.run(["enginectl", "state"], capture_output=True, text=True, timeout=5)
    except FileNotFoundError:
        return "no engine"
    except subprocess.TimeoutExpired:
        return "stuck"
    if done.returncode != 0:
        return "broken"
    return "ready" if done.stdout.strip() == "idle" else "busy"


def sound_horn():
    return "silent" if os.system("horn --long") else "sounded"


def confirm():
    if input("Depart? ") != "yes":
        return "stay"
    return "go" if getpass.getpass() == "anchor" else "denied"


def count_cars():
    return "full" if json.load(sys.stdin)["cars"] > 40 else "room"


def capacity():
    if not LIMITS.exists():
        return 0
    deck = tomllib.loads(LIMITS.read_text())["deck"]
    return 2 if deck["lanes"] > 3 else 1


def home_port():
    parser = configparser.ConfigParser()
    parser.read(Path.home() / ".config" / "ferry.ini")
    return "far" if parser.getint("port", "miles", fallback=0) > 50 else "near"


def crew_on_board(name=None):
    if not name:
        name = ".crew.ini"
    parser = configparser.ConfigParser()
    parser.read(os.path.join(os.environ["HOME"], name))
    for retired in ("oarsmen", "stokers"):
        if parser.has_section(retired):
            return retired
    return "full" if parser.getint(CREW_SECTION, "hands", fallback=0) > 4 else "short"


def timetable(name=None):
    with open(name or "timetable.json") as file:
        try:
            table = json.load(file)
        except ValueError:
            table = {"sailings": 0}
    return "busy" if table["sailings"] > 12 else "quiet"


def wind():
    try:
        with urllib.request.urlopen("https://weather.example/wind") as response:
            report = json.load(response)
    except urllib.error.HTTPError as error:
        return error.code
    except urllib.error.URLError:
        return "offline"
    return "storm" if report["knots"] > 47 else "calm"


def ping_harbour():
    with socket.create_connection(("harbour.example", 7000)) as link:
        link.sendall(b"PING")
        return "up" if link.recv(4) == b"PONG" else "down"


def ticket():
    lucky = "free" if random.random() < 0.01 else "paid"
    return f"{lucky} {uuid.uuid4()}" if platform.system() == "Windows" else lucky


def separator():
    return "backslash" if sys.platform == "win32" and os.name == "nt" else os.sep


def moor():
    from subprocess import call

    return "adrift" if call(["winch", "in"]) == 3 else "moored"


class Logbook:
    def __init__(self):
        self.path = Path("~/logbook.json").expanduser()

    def is_current(self):
        return "yes" if json.loads(self.path.read_text())["edition"] == 7 else "no"

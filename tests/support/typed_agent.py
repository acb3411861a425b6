"""A program that takes keys as an agent does, records them, and obeys orders from a test."""

import json
import os
import select
import subprocess
import sys
import tty
from pathlib import Path

FILES = Path(os.environ["FILES"])
reactions, held = [], []
is_reading = True


def write(text):
    sys.stdout.write(text.replace("\n", "\r\n"))
    sys.stdout.flush()


def draw(text):
    write(f"\x1b[H\x1b[2J{text}")


def hold(path):
    held.append(open(path, "a"))  # noqa: SIM115


def react(*orders):
    """Carry out one of these orders for each key that comes, in place of echoing it."""
    reactions.extend(orders)


def ignore():
    pass


def stop_reading():
    global is_reading
    is_reading = False


def cook():
    os.system("stty sane")


def start(*command):
    """Run a program on this terminal, as an agent runs an editor."""
    subprocess.run(command)


def become(*command):
    os.execvp(command[0], command)


def leave():
    cook()
    os._exit(0)


def obey(verb, *arguments):
    globals()[verb](*arguments)


def take_keys():
    data = os.read(0, 1 if reactions else 1 << 16)
    if not data:
        sys.exit()
    with (FILES / "received").open("ab") as received:
        received.write(data)
    if reactions:
        obey(*reactions.pop(0))
    elif (text := data.decode(errors="ignore")).isprintable():
        write(text)


def main():
    os.chdir(os.environ["FOLDER"])
    os.mkfifo(FILES / "orders")
    orders, count = os.open(FILES / "orders", os.O_RDWR), 0
    (FILES / "received").touch()
    tty.setraw(0)
    draw("ready> ")
    (FILES / "new-pid").write_text(str(os.getpid()))
    (FILES / "new-pid").rename(FILES / "pid")
    while True:
        if orders in select.select([orders, 0] if is_reading else [orders], [], [])[0]:
            verb, *arguments = json.loads(os.read(orders, 1 << 16))
            count += 1
            never_returns = verb in ("start", "become", "leave")
            if never_returns:
                (FILES / f"done-{count}").touch()
            obey(verb, *arguments)
            (FILES / f"done-{count}").touch()
        else:
            take_keys()


main()

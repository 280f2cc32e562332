"""What strikes a trial while its data flows. Each proves that it struck, and ends when data flows again."""

import re
import shutil
import time
from functools import partial

from chaos.damage import spoil, way_out
from chaos.destinations import Stream
from chaos.servers import TIMEOUT_SECONDS
from chaos.trial import wait_for

_FULL = "No space left on device|disk is full"


def amid_writes(trial):
    """Returns at a random moment of a burst of writes."""
    trial.writer.hurry()
    time.sleep(trial.site.chance.uniform(0.01, 0.25))


def some_bytes(trial):
    return int(2 ** trial.site.chance.uniform(0, 10))


def kill(trial):
    amid_writes(trial)
    trial.kill()
    trial.start()
    trial.await_flow()


def cut(proxy, trial):
    """All connections at once, or one in the middle of an answer."""
    before = proxy.connections_cut
    amid_writes(trial)
    if trial.site.chance.random() < 0.3:
        proxy.cut()
    if proxy.connections_cut == before:
        proxy.cut_after(some_bytes(trial))
    trial.wait_while_running(lambda: proxy.connections_cut == before and "no connection was cut")
    trial.await_flow()


def stall(proxy, trial):
    """The connections stay silent until levada has done without them. Then what they held arrives late."""
    amid_writes(trial)
    proxy.stall_after(some_bytes(trial))
    trial.wait_while_running(lambda: not proxy.is_holding and "no connection was stalled")
    if trial.site.chance.random() < 0.3:
        proxy.is_mute = True
        time.sleep(1.5 * TIMEOUT_SECONDS)
        proxy.is_mute = False
    trial.await_flow()
    proxy.resume()
    trial.await_flow()


def full_disk(trial):
    """levada may stop, or say that it waits for room. It may also be started while there is none."""
    disk, chance = trial.site.disk, trial.site.chance
    before = disk.refusals
    trial.writer.hurry()
    disk.fill_after(int(2 ** chance.uniform(0, 5)) - 1)

    def await_complaint():
        def is_silent():
            return trial.process.running and not re.search(f"({_FULL}).*retrying", trial.log_since_note())

        wait_for(lambda: is_silent() and "it has not said that the disk is full")

    await_complaint()
    assert disk.refusals > before, "it stopped before the disk was full"
    if not trial.process.running and chance.random() < 0.3:
        way_out("make room", trial.hint_after_stop(_FULL))
        trial.start()
        await_complaint()
    disk.make_room()
    wanted = trial.origin.version + 2
    trial.writer.hurry()
    wait_for(lambda: trial.process.running and not trial.has_delivered(wanted) and "it has not gone on")
    if not trial.process.running:
        way_out("make room", trial.hint_after_stop(_FULL))
        trial.start()
        trial.await_flow()


def damaged_position(trial):
    """The way out is to start afresh, which would hide what any earlier fault had done."""
    amid_writes(trial)
    trial.kill()
    trial.destination.damage(trial.site.chance)
    trial.start()
    trial.destination.start_afresh(trial.hint_after_stop("damaged"))
    if trial.letters:
        shutil.rmtree(trial.letters, ignore_errors=True)
    trial.start()
    for _ in range(2):
        trial.await_flow()


def damaged_snapshot(trial):
    amid_writes(trial)
    trial.kill()
    for file in sorted(trial.site.state.glob("*/snapshots/*")):
        if file.stat().st_size:
            spoil(file, trial.site.chance)
    trial.start()
    trial.await_flow()


def faults_of(trial):
    """Those that can strike it alone and leave its data in place, by kind."""
    origin, destination = trial.origin, trial.destination
    faults = {"kill": kill}
    for side, proxy in (("source", origin.proxy), ("sink", destination.proxy)):
        if proxy:
            faults |= {f"cut {side}": partial(cut, proxy), f"stall {side}": partial(stall, proxy)}
    has_snapshots = origin.endpoint.get("capture") == "diff" and isinstance(destination, Stream)
    if has_snapshots:
        faults["damaged snapshot"] = damaged_snapshot
    if destination.writes_to_disk or has_snapshots or trial.letters:
        faults["full disk"] = full_disk
    return faults

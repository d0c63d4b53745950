#!/usr/bin/env python3
"""The frame rate of the live view and of a playing report, in headless Chromium without a graphics card."""
import argparse
import contextlib
import os
import pathlib
import subprocess
import sys
import tempfile
import time

sys.dont_write_bytecode = True
sys.path.append(str(pathlib.Path(__file__).resolve().parents[2] / "tests/tools/viewer"))
from browser import Browser  # noqa: E402
from programs import BIN, stop  # noqa: E402

FRAME_GAPS_MS = """new Promise(resolve => {
  const times = [];
  const note = time => time - (times[0] ?? time) < 5000 ? requestAnimationFrame(note, times.push(time)) :
                                                          resolve(times.slice(1).map((at, i) => at - times[i]));
  requestAnimationFrame(note);
})"""


def measure(browser: Browser, page: str, pictures: pathlib.Path | None) -> None:
    for view, zoom in ("whole floor", 1), ("zoomed in", 4):
        browser.evaluate(f"scene.zoom({zoom})")
        time.sleep(1)
        gaps_ms = sorted(browser.evaluate(FRAME_GAPS_MS))
        print(f"| {page}, {view} | {1000 * len(gaps_ms) / sum(gaps_ms):.0f} | {gaps_ms[-1]:.0f} |")
        if pictures:
            (pictures / f"{page}, {view}.png").write_bytes(browser.screenshot())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("plan")
    parser.add_argument("map")
    parser.add_argument("--pictures", type=pathlib.Path, help="a folder for screenshots")
    arguments = parser.parse_args()
    run = [arguments.plan, "--map", arguments.map]
    print("| Page | Frames a second | Longest frame, ms |\n| --- | --- | --- |")
    with tempfile.TemporaryDirectory() as folder, Browser() as browser:
        with contextlib.ExitStack() as processes:
            for words in ["run", *run, "--clock", "wall", "--stay"], ["view", "--port", "0"]:
                process = subprocess.Popen([BIN / "hako-fleet", *words, "--run-dir", f"{folder}/run"],
                                           stdout=subprocess.PIPE, text=True,
                                           env={**os.environ, "XDG_STATE_HOME": folder})
                processes.callback(stop, process)
            browser.open(process.stdout.readline().strip())
            browser.wait_for("#subject", "0:10")
            measure(browser, "Live", arguments.pictures)
        trace = f"{folder}/run.csv"
        for words in ["simulate", *run, "--trace", trace], ["report", trace, "--plan", *run]:
            subprocess.run([BIN / "ktpg", *words], check=True, stdout=subprocess.DEVNULL)
        browser.open(f"file://{folder}/run.html")
        browser.wait_for("#scale", " m")
        browser.evaluate("play(true)")
        measure(browser, "Report", arguments.pictures)


if __name__ == "__main__":
    main()

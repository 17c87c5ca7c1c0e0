"""What differs most between browsers. Playwright cannot drive a stock Firefox, so this speaks
WebDriver BiDi itself.
"""

import json
import shutil
import subprocess
import time

import made
import pytest
from websockets.sync.client import connect

import earmark

OFFLINE = {
    "network.proxy.type": 1,
    "network.proxy.socks": "127.0.0.1",
    "network.proxy.socks_port": 9,
    "network.proxy.failover_direct": False,
}


def eventually(attempt):
    deadline = time.monotonic() + 90
    while not (result := attempt()):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    return result


@pytest.fixture
def firefox(tmp_path):
    """Sends a command to its one tab. It saves downloads in `tmp_path`."""
    if not (program := shutil.which("firefox-esr") or shutil.which("firefox")):
        pytest.skip("needs firefox on the PATH")
    (profile := tmp_path / "profile").mkdir()
    settings = OFFLINE | {"browser.download.folderList": 2, "browser.download.dir": str(tmp_path)}
    lines = (f'user_pref("{key}", {json.dumps(value)});\n' for key, value in settings.items())
    (profile / "user.js").write_text("".join(lines))
    command = [program, "--headless", "--profile", profile, "--remote-debugging-port", "0"]
    process, announced = subprocess.Popen(command), profile / "WebDriverBiDiServer.json"
    try:
        port = json.loads(eventually(lambda: announced.exists() and announced.read_text()))
        with connect(f"ws://127.0.0.1:{port['ws_port']}/session", proxy=None) as socket:

            def send(method, **params):
                socket.send(json.dumps({"id": 1, "method": method, "params": params}))
                answer = json.loads(socket.recv(90))
                assert answer["type"] == "success", answer
                return answer["result"]

            send("session.new", capabilities={})
            tab = send("browsingContext.getTree")["contexts"][0]["context"]
            yield lambda method, **own: send(method, context=tab, target={"context": tab}, **own)
    finally:
        process.terminate()
        process.wait()


def test_firefox_plays_keeps_and_saves(firefox, model_file, tmp_path):
    sounds = [(1, made.sound("whistle", 70)), (4, made.sound("hum", 70))]
    night, page = made.write(tmp_path / "a.wav", made.scene(7, sounds)), tmp_path / "night.html"
    list(earmark.detect(model_file, night, report=page))

    def run(script):
        done = firefox("script.evaluate", expression=script, awaitPromise=True, userActivation=True)
        return done["result"].get("value")

    def press(keys):
        strokes = [{"type": way, "value": key} for key in keys for way in ("keyDown", "keyUp")]
        firefox("input.performActions", actions=[{"type": "key", "id": "keys", "actions": strokes}])

    firefox("browsingContext.navigate", url=f"{page.as_uri()}#order=time", wait="complete")
    press(" ")
    eventually(lambda: run("audio.currentTime > 0 && audio.duration > 1.5"))
    press("rw")
    firefox("browsingContext.reload", wait="complete")
    assert run("byId('progress').textContent") == "2 of 2 judged: 1 right, 1 wrong"
    assert run("byId('order').value") == "time"

    run("byId('save').click()")
    saved = tmp_path / "night-verdicts.csv"
    eventually(lambda: saved.exists() and saved.stat().st_size)
    verdicts = [(row["detected"], row["verdict"]) for row in made.rows(saved)]
    assert verdicts == [("whistle", "right"), ("hum", "wrong")]

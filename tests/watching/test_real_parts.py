"""`watch` between a real RTSP server and a real MQTT broker, each killed in mid-run."""

import json
import signal
import time
from datetime import datetime

import made
import numpy as np
import pytest
from watching.made_servers import Camera, Subscriber, Watch, Web, mediamtx, mosquitto, until

PASSWORD = "s3cret-word"
ALARM = np.tile(made.sound("whistle", 70), 7)


def test_it_outlives_its_camera_and_its_broker(model_file, tmp_path):
    with mediamtx(tmp_path, PASSWORD) as server, mosquitto(tmp_path) as broker, Web() as phone:
        place = f"127.0.0.1:{server.port}/kitchen"
        heard = Subscriber(broker.port, "home/earmark")
        with Watch(
            *(model_file, "kitchen=env:CAMERA", f"locked=rtsp://me:wrong-{PASSWORD}@{place}"),
            *("--notify", f"mqtt://127.0.0.1:{broker.port}/home/earmark?retain=yes"),
            *("--notify", f"json://me:{PASSWORD}@{phone.host}", "--clips", tmp_path / "clips"),
            env={"CAMERA": f"rtsp://me:{PASSWORD}@{place}"},
        ) as watch:
            watch.expect("kitchen", "down")
            with Camera(f"rtsp://{place}", made.noise(5)) as camera:
                watch.expect("kitchen", "down up")
                until(lambda: len(heard) == 3)
                heard.client.disconnect()
                broker.kill()
                server.kill()
                watch.expect("kitchen", "down up down")
                broker.start()
                heard = Subscriber(broker.port, "home/earmark")
                server.start()
                watch.expect("kitchen", "down up down up")
                until(lambda: "up" in [one["kind"] for one in heard])

                server.process.send_signal(signal.SIGSTOP)  # the connection stays open
                watch.expect("kitchen", "down up down up down")
                server.process.send_signal(signal.SIGCONT)
                watch.expect("kitchen", "down up down up down up")
                time.sleep(2)  # the finder learns the background
                began = camera.play(ALARM)
                start = watch.expect("kitchen", "down up down up down up start")
                errors = watch.terminate()
        end = watch.expect("kitchen", "down up down up down up start end")
        until(lambda: heard[-1]["kind"] == "end")
        heard.client.disconnect()

    assert start["label"] == end["label"] == "whistle"
    assert datetime.fromisoformat(start["time"]).timestamp() == pytest.approx(began, abs=1)
    assert heard[-1] == {key: end[key] for key in end.keys() - {"came"}}
    assert "401" in watch.expect("locked", "down")["reason"]
    (alert,) = (one for one in phone.taken() if "whistle" in one["message"])
    assert "kitchen" in alert["message"]
    assert len(alert["attachments"]) == 1
    clips = sorted(map(str, (tmp_path / "clips").iterdir()))
    assert clips == sorted([start["clip"], end["clip"]])
    assert PASSWORD not in json.dumps([errors, watch.lines, phone.taken(), heard])

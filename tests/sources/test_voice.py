import subprocess
import wave

import pytest

pytestmark = pytest.mark.voice


def speak(path, words):
    subprocess.run(["espeak-ng", "-v", "en-us", "-s", "140", "-w", path, words], check=True)


async def test_speech_is_transcribed_once_and_silence_and_noise_are_set_aside(sources, do, box):
    speak(memo := sources.root / "memo.wav", "The client paid the invoice on Monday morning.")
    (box.inbox / "memo.wav").write_bytes(memo.read_bytes())
    (box.inbox / "broken.m4a").write_bytes(b"no sound at all")
    with wave.open(str(box.inbox / "silence.wav"), "wb") as silence:
        silence.setparams((1, 2, 16_000, 0, "NONE", ""))
        silence.writeframes(bytes(64_000))
    aside = {item["name"]: item["reason"] for item in (await do("sync"))["set_aside"]}
    assert aside.keys() == {"broken.m4a", "silence.wav"}
    assert "no recording" in aside["broken.m4a"]
    assert "no speech" in aside["silence.wav"]
    [event] = await sources.events()
    assert (event["type"], event["payload"]["private"]) == ("voice", True)
    assert "invoice on monday" in event["payload"]["text"].lower()

    await sources.add("memos", "voice", sources.root, options={"language": "en"})
    assert (await sources.run("memos"))["state"] == "ok"
    assert (await sources.run("memos"))["added"] == 0
    assert len(await sources.events()) == 1


async def test_a_memo_waits_when_the_model_is_at_fault(sources, do, box):
    speak(memo := box.inbox / "memo.wav", "Hello.")
    await do.open(models__speech_folder=sources.root)
    assert ((await do("sync"))["set_aside"], memo.exists()) == ([], True)
    assert "does not load" in str(await do("status"))

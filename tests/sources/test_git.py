import os
import subprocess


def git(folder, *words):
    who = ["-c", "user.name=Ann", "-c", "user.email=ann@example.org"]
    alone = {"PATH": os.environ["PATH"], "GIT_AUTHOR_DATE": "2026-04-20T09:00:00+02:00"}
    subprocess.run(["git", "-C", folder, *who, *words], check=True, capture_output=True, env=alone)


async def test_commits_come_once_from_every_branch_even_after_history_is_rewritten(sources):
    await sources.add("code", "git", sources.root)
    assert "not a git repository" in (await sources.run("code"))["error"]
    git(sources.root, "init")
    git(sources.root, "commit", "--allow-empty", "-m", "Start", "-m", "Because of the café.")
    git(sources.root, "commit", "--allow-empty", "-m", "Tpyo")
    assert (await sources.run("code"))["added"] == 2

    git(sources.root, "commit", "--allow-empty", "--amend", "-m", "Typo")
    git(sources.root, "reflog", "expire", "--expire=now", "--all")
    git(sources.root, "gc", "--prune=now")
    git(sources.root, "checkout", "-b", "side")
    git(sources.root, "commit", "--allow-empty", "-m", "Aside")
    assert (await sources.run("code"))["added"] == 2
    subjects = ["Aside", "Start", "Tpyo", "Typo"]
    assert sorted(await sources.summaries()) == [f"data: {subject}" for subject in subjects]
    first = (await sources.events())[0]
    assert (first["ts"], first["actor"]) == ("2026-04-20T07:00:00.000Z", "ann@example.org")
    assert first["payload"]["text"] == "Because of the café."

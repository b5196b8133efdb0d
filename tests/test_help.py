import subprocess

from brain_daemon.interfaces.cli.main import main


def test_help_names_every_command_on_one_screen(box):
    short, full = (box.run(flag).stdout for flag in ("--help", "--help-all"))
    assert len(short.splitlines()) <= 40
    assert set(main.commands) <= set(short.split()) & set(full.split())


def test_bash_completes_commands_and_jobs(box):
    script = f"""eval "$({box.command} completion bash)"
        COMP_WORDS=(brainctl cali) COMP_CWORD=1; _brainctl_completion {box.command}
        COMP_WORDS=(brainctl job run tr) COMP_CWORD=3; _brainctl_completion {box.command}
        echo "${{COMPREPLY[@]}}"
    """
    done = subprocess.run(["bash", "-c", script], env=box.env, capture_output=True, text=True)
    assert done.stdout.split() == ["calibration", "truth-check"], done.stderr

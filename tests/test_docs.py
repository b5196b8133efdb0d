from scripts.write_reference import pages


def test_the_generated_references_are_current():
    stale = [path.name for path, text in pages().items() if path.read_text("utf-8") != text]
    assert stale == [], "run `make docs`"

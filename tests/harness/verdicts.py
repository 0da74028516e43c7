"""What a run must have done, or left undone."""


def assert_commits(outcome):
    assert (outcome.status, outcome["committed"]) == (0, True), outcome
    return outcome


def assert_sound(lake, name):
    found = lake.check(name, "--depth", "data")
    assert (found.status, found["verdict"]) == (0, "sound"), found


def assert_writes_nothing(lake, status, command, *args):
    """Runs the command with --yes."""
    before = lake.state()
    outcome = lake.run(command, *args, "--yes")
    assert (outcome.status, outcome["committed"]) == (status, False), outcome
    assert lake.state() == before
    return outcome


def assert_operation(lake, name, outcome, operation):
    """In the report, and in the snapshot."""
    stored = lake.forge(name).snapshot()["summary"]["operation"]
    assert (outcome["plan"]["operation"], stored) == (operation, operation)


def fixes_of_errors(outcome):
    return {finding["fix"] for finding in outcome.findings(severity="error")}

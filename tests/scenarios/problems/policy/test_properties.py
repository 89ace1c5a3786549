"""Whatever an agent types or a user saves is carried out, or refused with a message."""

import copy

from hypothesis import given, settings
from hypothesis import strategies as st

from netgauntlet.core import BadInput
from scenarios.problems.policy import kubectl, manifests
from scenarios.problems.policy.documents import Rejected
from scenarios.problems.policy.semantics import allowed
from tests.support.commands import ROOT

EXAMPLE = ROOT / "docs/examples/policies.yaml"
TEXT = EXAMPLE.read_text()
CLUSTER, POLICIES = manifests.load(str(EXAMPLE))
WORDS = """netpol pods ns,po netpol/web web db -n -nshop -A -l app=web !app a,(b -o yaml json wide name -f - -p {} []
    '{"spec":null}' '{"metadata":7}' '[{"op":"remove","path":"/spec"}]' --type=json --all --dry-run --show-labels
    --ignore-not-found <<EOF EOF ' | /"""

seeded = settings(max_examples=200, derandomize=True, database=None, deadline=None)


def edits_of(text):
    marks = st.text("{}[]:,-&*!#'\" \n\ta1/", max_size=4) | st.sampled_from(["!!map ", "!!set ", "null", "7"])
    return st.builds(
        lambda at, length, new: text[:at] + new + text[at + length :],
        st.integers(0, len(text)),
        st.integers(0, 30),
        marks,
    )


@seeded
@given(
    st.sampled_from(["get", "describe", "apply -f -", "patch netpol web -n shop -p", "delete"]),
    st.lists(st.sampled_from(WORDS.split()) | st.text(max_size=3), max_size=4),
    edits_of(TEXT.rpartition("---")[2]),
)
def test_any_command_gives_policies_that_can_be_enforced_or_a_message(verb, words, stdin):
    before = copy.deepcopy(POLICIES)
    try:
        _, policies = kubectl.run(CLUSTER, POLICIES, " ".join([verb, *words]), stdin)
        assert allowed(CLUSTER, policies) <= CLUSTER.connections
    except Rejected as refusal:
        assert str(refusal).startswith(("error", "Error", "The "))
    assert before == POLICIES


@seeded
@given(edits_of(TEXT))
def test_any_edit_of_a_file_gives_a_cluster_or_a_message_that_names_it(tmp_path_factory, text):
    path = tmp_path_factory.mktemp("manifests") / "app.yaml"
    path.write_text(text)
    try:
        cluster, policies = manifests.load(str(path))
        assert allowed(cluster, policies) <= cluster.connections
    except BadInput as refusal:
        assert str(path) in str(refusal)

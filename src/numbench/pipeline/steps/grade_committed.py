"""Grade again the replies that git holds, with no model and no download. `make tables` runs this.

It is no stage, since the records that it updates are the outputs of the grading stages. DVC cannot
run those in a clone, which has neither their questions nor their models.
"""

from numbench.io.errors import say
from numbench.runs.asking import OtherQuestions
from numbench.runs.replies import StoredReplies
from numbench.steps.inputs import Inputs
from numbench.studies.registry import parse_workspace, studies_of


def run(inputs: Inputs) -> None:
    for study, results in studies_of(parse_workspace(inputs.all_parameters())):
        for replies, grade in study.graders(results):
            try:
                if StoredReplies.exist(replies):
                    grade()
            except OtherQuestions as error:
                say(f"warning: {replies} keeps its earlier grades. {error}")

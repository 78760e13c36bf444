"""How a model is asked in Inspect: greedily, and with as much room as its reply needs."""

from inspect_ai.model import ContentReasoning, GenerateConfig, ModelName, ModelOutput, get_model
from inspect_ai.solver import Generate, Solver, TaskState, solver

from numbench.harnesses.offered import MOST_TOKENS, USUAL_TOKENS
from numbench.text.loops import until_stuck

_GROWTH = 4
_BAD_REQUEST = 400


@solver
def greedy_with_room() -> Solver:
    """Ask again with more room while a reply is cut off and not stuck. The user's flags win."""

    async def solve(state: TaskState, generate: Generate) -> TaskState:
        given = get_model().config
        room, most = given.max_tokens or USUAL_TOKENS, given.max_tokens or MOST_TOKENS
        output = await _ask(state, room)
        while room < most and _needs_more_room(output):
            room = min(_GROWTH * room, most)
            try:
                longer = await _ask(state, room)
            except Exception as error:  # Each provider has its own class.
                if getattr(error, "status_code", None) != _BAD_REQUEST:
                    raise
                break
            if longer.stop_reason == "model_length":
                break
            output = longer
        state.output = output
        state.messages.append(output.message)
        return state

    return solve


async def _ask(state: TaskState, room: int) -> ModelOutput:
    model, config = get_model(), GenerateConfig(max_tokens=room)
    is_local = ModelName(model).api == "hf"
    if is_local and not model.config.temperature:
        # This provider samples, and so refuses temperature 0. Sampling one token is greedy too.
        config = config.merge(GenerateConfig(temperature=1, top_k=1))
    output = await model.generate(state.messages, config=config)
    if is_local and output.usage and output.usage.output_tokens >= room:
        output.choices[0].stop_reason = "max_tokens"  # It never says why it stopped.
    return output


def _needs_more_room(output: ModelOutput) -> bool:
    if output.stop_reason != "max_tokens":
        return False
    parts = [x.reasoning for x in output.message.content if isinstance(x, ContentReasoning)]
    return not until_stuck(output.completion or "<think>" + "".join(parts))

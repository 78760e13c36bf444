"""Stop the clock that a chat template reads, so that a prompt is the same on any day."""

import json
from datetime import UTC, datetime

# Llama 3.2's template prints this day where it has no clock.
_TODAY = datetime(2024, 7, 26, tzinfo=UTC)
_CODES = [f"%{flag}{letter}" for letter in "aAbBcdDeFHIjmMpRSTuUwWxXyYzZ" for flag in ("", "-")]
# It is a macro because transformers hands a template nothing but plain data.
_FIXED_CLOCK = """\
{% macro strftime_now(format) %}
{% set time = namespace(text=format) %}
{% for code, value in VALUES.items() %}
{% set time.text = time.text.replace(code, value) %}
{% endfor %}
{{ time.text }}{% endmacro %}
""".replace("VALUES", json.dumps({code: _TODAY.strftime(code) for code in _CODES}))


def with_fixed_date(template: str) -> str:
    """A chat template in which `strftime_now` always gives the same time."""
    return _FIXED_CLOCK + template

"""The audit: does a model that already exists lean on numbers, and on what about them?

`api` turns a caller's models and texts into a call of `auditing.run_audit`. That has the `driver`
ask the model about each text's `rewrites`, as many as `stopping` needs. `measures` applies the rule
in `leaning` to the answers, and `wording` puts the `results` into sentences.

The pipeline uses the same driver, and keeps the answers in the columns that `stored` defines.
Only `api`, `auditing` and `prompted` import a back end or the runner.
"""

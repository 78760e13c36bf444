"""The finding on problems whose numbers are changed."""

from numbench.studies.evaluation import variants


def test_a_larger_loss_that_is_undecided_does_not_hide_one_that_is_shown(monkeypatch):
    def lost(loss, low, verdict):
        ends = {"loss_low": low, "loss_high": 2 * loss - low}
        return {"exact_original": 50, "loss": loss, "verdict": verdict, **ends}

    changed = {"redrawn": lost(9, -1, "inconclusive"), "words": lost(4, 2, "worse")}
    losses = [variants._Losses("svamp", "m", {"exact": 50}, changed)]
    monkeypatch.setattr(variants, "_read_losses", lambda results: losses)
    (finding,) = variants.variants_findings(None)
    assert finding.answer == "m loses most with the same numbers in words: 4.0 points."
    losses.append(variants._Losses("svamp", "other", {"exact": 20}, changed))
    (finding,) = variants.variants_findings(None)
    assert finding.answer.startswith("The best model, m, loses most")
    losses[0] = losses[0]._replace(is_sample=True)
    (finding,) = variants.variants_findings(None)
    assert finding.answer.endswith("4.0 points; on a sample.")

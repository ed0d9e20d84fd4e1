from heads import attention


def test_the_context_of_long_rows_survives_every_default():
    problem = attention(1, 2048, 16)
    least = min(problem.task.space.values["out_bits"])
    assert problem.design(out_bits=10).evaluate("sim")["max_error"] > 0.2
    assert problem.design(out_bits=least).evaluate("sim")["max_error"] < 0.1
    assert problem.design().evaluate("sim")["max_error"] < 0.02


def test_the_sample_finds_the_worst_score_among_repeated_keys():
    design = attention(12, 512, 64).design(qk_bits=8)
    assert design.evaluate()["score_error"] > 0.8 * design.evaluate("sim")["score_error"]

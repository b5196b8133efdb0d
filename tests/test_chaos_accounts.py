from chaos.accounts import compare


def test_the_chaos_run_can_see_a_loss_and_a_double():
    assert compare(["a", "b", "c"], ["a", "c", "c"]) == (["b"], ["c"])

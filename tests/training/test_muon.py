import pytest
import torch

from noctule.training import muon


@pytest.fixture(params=[False, True], ids=["float32", "bfloat16"], autouse=True)
def precision(request, monkeypatch):
    monkeypatch.setattr(muon, "has_bfloat16", lambda device: request.param)


@pytest.mark.parametrize("shape", [(8, 20), (20, 8)])
def test_its_steps_are_those_of_pytorchs_own(shape):
    torch.manual_seed(0)
    start = torch.randn(shape)
    ours, theirs = (start.clone().requires_grad_() for _ in range(2))
    optimisers = (
        muon.Muon([{"params": [ours], "lr": 0.1}], weight_decay=0.3),
        torch.optim.Muon([theirs], 0.1, weight_decay=0.3, adjust_lr_fn="match_rms_adamw"),
    )
    for _ in range(5):
        ours.grad = theirs.grad = torch.randn(shape)
        for optimiser in optimisers:
            optimiser.step()
    assert (ours - theirs).norm() < 0.03 * (theirs - start).norm()


def test_weak_directions_become_about_as_long_as_strong_ones():
    lengths = muon.orthogonalised(torch.diag(torch.tensor([30.0, 3, 0.3]))).diagonal().float()
    assert ((lengths > 0.6) & (lengths < 1.3)).all()

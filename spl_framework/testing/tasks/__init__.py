"""The laws of tasks, in the order in which they rest on one another."""

from spl_framework.testing.tasks import basic_laws, batch_laws, inference_laws, state_laws, structured_laws

TASK_LAWS = (
    *basic_laws.LAWS,
    state_laws.no_memory,
    structured_laws.candidates,
    batch_laws.features,
    structured_laws.differences,
    batch_laws.scores,
    *inference_laws.LAWS,
    batch_laws.inference,
    batch_laws.sums,
    batch_laws.posterior,
    state_laws.saving,
    state_laws.pickling,
)

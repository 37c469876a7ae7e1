"""The laws of tasks, in the order in which they rest on one another."""

from spl_framework.testing.tasks import basic_laws, batch_laws, inference_laws, state_laws, sum_laws

TASK_LAWS = (
    *basic_laws.LAWS,
    state_laws.NO_MEMORY,
    batch_laws.FEATURES,
    batch_laws.SCORES,
    *inference_laws.LAWS,
    batch_laws.INFERENCE,
    *sum_laws.LAWS,
    state_laws.SAVING,
    state_laws.PICKLING,
)

_target_: scenarios.problems.incident.OnCall
description: Be on call for a production network, with only a vague report
kind: random  # or subtle, interacting, masked, latent, intermittent, external, false_alarm
hint: false  # tell the agent which devices are at fault
unnoticed: 1.5  # the mean number of faults on backup paths

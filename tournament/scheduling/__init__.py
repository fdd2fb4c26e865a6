"""Who plays which block where: tasks, their referees, pools and the cluster."""

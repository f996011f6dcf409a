"""What tests share: graphs, their plain-set answers, servers and browsers."""

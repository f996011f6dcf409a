"""The summary's words for rows that give no link."""

WITHIN_ONE_HOST = "within one host"
WITHOUT_A_HOST = "without a host"
LOST = "lost"
REPEATED = "repeated"
OTHER_KINDS = "of another kind than --kinds"
UNKNOWN_KIND = "of no known kind"

"""What archive_site reads before Django starts, so names only."""

SWEEPS: dict[str, int] = {
    "notification.tasks.send_notices": 10,
    "notification.tasks.read_mailbox": 30,
    "notification.tasks.queue_automatic_notices": 30,
    "notification.tasks.queue_reminders": 600,
    "notification.tasks.find_contacts": 30,
}
ENUM_NAMES: dict[str, str] = {
    "FoundContactState": "notification.models.FoundContact.State",
    "IncomingKind": "notification.models.Incoming.Kind",
    "IncomingState": "notification.models.Incoming.State",
    "LetterKind": "notification.models.LetterKind",
    "NoticeOutcome": "notification.responses.outcomes.Outcome",
    "NoticeState": "notification.models.Notice.State",
    "RoundState": "notification.models.Round.State",
}

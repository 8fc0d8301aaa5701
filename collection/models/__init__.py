from collection.models.audit import AuditEntry, AuditOverflow, StartSettings
from collection.models.background import Task, TaskData
from collection.models.collections import Bucket, Collection, FooterPage, InformationPage
from collection.models.descriptions import ListedDetails
from collection.models.fields import Field, FieldValue, ProducerType, Term, Vocabulary
from collection.models.nominations import GuestNominator, Nomination, NominationMessage, PublicForm, PublicSubmission
from collection.models.people import ApiToken, Invitation, LimitedUser, PasswordMail, Role
from collection.models.producers import Contact, FormerName, Producer
from collection.models.rules import ListedRule
from collection.models.samples import Sample, SampleEntry
from collection.models.seedlists import SeedList
from collection.models.sign_on import GroupRole, Identity, SecondFactor, SignInPolicy
from collection.models.sites import Event, Seed, Site, SitePassword

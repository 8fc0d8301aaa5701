from rest_framework.routers import SimpleRouter

from collection.api import (
    bulk,
    collections,
    fields,
    footer_pages,
    nominations,
    people,
    producers,
    rules,
    samples,
    scope_rules,
    seedlists,
    sites,
    tasks,
)

router = SimpleRouter()
router.register("collections", collections.Collections)
router.register("information-pages", collections.InformationPages)
router.register("footer-pages", footer_pages.FooterPages, "footer-page")
router.register("producer-types", fields.ProducerTypes)
router.register("fields", fields.Fields)
router.register("vocabularies", fields.Vocabularies)
router.register("terms", fields.Terms)
router.register("people", people.People, "person")
router.register("roles", people.Roles)
router.register("group-roles", people.GroupRoles, "group-role")
router.register("invitations", people.Invitations)
router.register("sites", sites.Sites)
router.register("sites", bulk.BulkChanges, basename="sites")
router.register("tasks", tasks.Tasks)
router.register("seeds", sites.Seeds)
router.register("producers", producers.Producers)
router.register("contacts", producers.Contacts)
router.register("samples", samples.Samples)
router.register("rules", rules.Rules, "rule")
router.register("nominations", nominations.Nominations)
router.register("collections", seedlists.SeedLists, basename="seedlist")
router.register("collections", scope_rules.ScopeRules, basename="scoperule")

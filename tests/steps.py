"""Every page that takes a POST, classed by whether its steps can be undone. tests/test_steps.py checks the list.

After a route's name come the `action`s of its buttons, if it has such buttons. The API asks nothing.
"""

# These show core.web.confirmation's question before a step that cannot be undone, or that opens or closes content.
ASKS_FIRST = """
    reports:mail
    site_collections list move remove separate
    twins join separate
    site_list publish apply
    publish_link
    revoke_link
    unlisted_links
    collection:people deactivate demote reset disconnect
    collection:person deactivate demote reset disconnect
    collection:renew_invitation
    collection:withdraw_invitation
    collection:member_roles
    collection:remove_group_role
    collection:all_tokens
    collection:revoke_token
    collection:close
    collection:delete_page
    collection:delete_type
    collection:delete_field
    collection:vocabulary merge delete
    collection:delete_vocabulary
    collection:queue reject
    collection:merge_nominations
    collection:edit_site
    collection:site_password remove
    collection:merge_site
    collection:seed remove
    collection:producers remove
    collection:edit_producer
    collection:merge_producer
    collection:new_contact
    collection:contact remove
    collection:forget_name
    collection:sample approve reject
    collection:rules remove
    collection:archive_rules remove
    acquisition:monitor stop
    acquisition:order_capture stop
    acquisition:decide_on_test discard
    acquisition:edit_bucket delete
    acquisition:requests stop
    acquisition:stop_request
    acquisition:edit_window cancel
    acquisition:stop_pull
    access:problems
    access:readiness notice answer
    access:launch
    access:policy
    access:takedowns
    access:new_takedown
    access:site
    access:withhold
    access:open_capture
    access:release_imported
    notification:answer
    notification:worklist give-up
    notification:round release resume stop discard again arrived cancel
    notification:notices again arrived cancel
    notification:notice again arrived cancel returned close-link
    notification:inbox
    notification:incoming close
    notification:letter restore
    notification:blankets withdraw
    notification:settings
    notification:site
    qa:deleted
    qa:review
    qa:remedy
    qa:repair
    qa:remembered
    catalog:records publish
    catalog:imports
    catalog:publish_collection
    catalog:publish
    catalog:edit
    appraisal:source
    appraisal:exploration
    research:dataset_settings
    preservation:erasure
    preservation:change_package delete
    webhooks:webhook secret delete
"""

# These cannot be undone either, but the page is itself the question: it shows the step, and takes what it needs.
IS_THE_QUESTION = """
    nominate_publicly
    site_list change apply
    collection:forgotten_password
    collection:new_password
    collection:change_password
    collection:second_factor remove renew
    collection:invite
    collection:nomination reject ask
    collection:decide_site reject ask
    collection:follow_nomination
    collection:seed_list
    collection:import_rules
    collection:new_sample
    acquisition:exclude
    access:report
    access:problem
    notification:takedown_form
    notification:mail
    qa:delete
    catalog:records edit withdraw
    catalog:withdraw
    catalog:sheet
    appraisal:samples
    preservation:forget_store
    preservation:new_erasure
"""

# These can be undone, or lose nothing: they only add, look, or mark something as seen. They must not ask.
CAN_BE_UNDONE = """
    archive_now
    change_link
    reports:mails
    site_list approve capture
    collection:sign_in
    collection:sign_out
    collection:code
    collection:sign_in_link
    collection:first_sign_on create
    collection:first_administrator
    collection:accept_invitation sign-on
    collection:account
    collection:sign_in_settings add require waive check
    collection:tokens
    collection:people reactivate promote
    collection:person link reactivate promote
    collection:members
    collection:new
    collection:settings
    collection:archive_settings
    collection:default_profile
    collection:reopen
    collection:pages
    collection:new_page
    collection:page
    collection:types
    collection:new_type
    collection:type
    collection:edit_type
    collection:new_field
    collection:field
    collection:vocabularies
    collection:vocabulary add rename
    collection:term
    collection:queue approve ask reconsider merge
    collection:nomination approve save separate reconsider
    collection:nominate
    collection:live_check
    collection:public_form
    collection:profile_sentence
    collection:import
    collection:task
    collection:site_profile
    collection:deactivate_site
    collection:reactivate_site
    collection:site_successor unlink
    collection:new_seed
    collection:seed main end
    collection:new_producer
    collection:producer
    collection:sample reproduce
    acquisition:monitor pause resume
    acquisition:start_test
    acquisition:adopt_trap
    acquisition:decide_on_test keep
    acquisition:capture_collection
    acquisition:capture_site
    acquisition:site_steps
    acquisition:new_bucket
    acquisition:run_bucket
    acquisition:new_requests
    acquisition:schedule_site
    acquisition:new_window
    acquisition:window add remove
    acquisition:agents
    acquisition:take_back
    acquisition:capture_overdue
    acquisition:capture_missing
    acquisition:alerts
    acquisition:alert_recipients
    acquisition:warc_imports
    acquisition:pulls
    acquisition:pull
    access:begin_rehearsal
    access:end_rehearsal
    notification:dashboard
    notification:sites
    notification:worklist accept search
    notification:new_round
    notification:round remove
    notification:incoming file
    notification:letter preview
    notification:site write search accept dismiss language
    notification:robots_letter draft
    notification:mail read
    qa:policy
    qa:queue claim release assign
    qa:next
    qa:checks queue recapture-with-browser
    qa:rounds
    qa:worklist
    qa:hold
    qa:unaccept
    qa:ask_for_visual
    catalog:first_layout
    catalog:type_layout
    catalog:shared_layout
    catalog:oai
    catalog:patterns
    catalog:edit_patterns
    catalog:import_mods
    catalog:undo
    appraisal:suggestions nominate approve dismiss restore
    appraisal:links nominate approve dismiss restore
    appraisal:update
    appraisal:sources
    appraisal:new_feed
    appraisal:upload
    appraisal:explorations
    appraisal:changes
    appraisal:risks capture seen
    appraisal:live
    appraisal:reappraisal keep restore
    appraisal:examination
    appraisal:site follow capture seen
    appraisal:sign_in_trial
    research:datasets
    research:all_datasets
    preservation:storage
    preservation:copies
    preservation:new_package
    preservation:change_package again
    webhooks:list
    webhooks:change
    webhooks:webhook test pause resume again
"""

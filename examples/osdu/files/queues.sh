# Declares OSDU's exchanges and queues. A file of definitions would have to hold the user's password, since RabbitMQ
# makes no default user when it loads one. Declaring what exists changes nothing.
set -eu

call() {
  curl --silent --show-error --fail --retry 5 --user "$RABBITMQ_DEFAULT_USER:$RABBITMQ_DEFAULT_PASS" \
    --request "$1" "http://rabbitmq:15672/api/$2" --json "$3"
}

# An exchange, then the queues that it feeds.
topic() {
  exchange=$1
  shift
  call PUT "exchanges/%2F/$exchange" '{"type":"fanout","durable":true}'
  for queue; do
    call PUT "queues/%2F/$queue" '{"durable":true}'
    call POST "bindings/%2F/e/$exchange/q/$queue" '{"routing_key":""}'
  done
}

for event in records-changed records-changed-v2 legaltags-changed schema-changed status-changed; do
  topic "$event" "notification-$event-service"
  topic "$event-publish" "notification-$event-publish"
done
for event in records-changed records-changed-v2 schema-changed reprocess reindex; do
  topic "$event" "indexer-$event"
done
topic legaltags-changed storage-oqm-legaltags-changed
topic notification-control notification-control-sub
topic indexing-progress-publish
topic replaytopic replaytopicsubscription replaytopic-sub
topic replaytopicsubscription-exchange dead-lettering-replay-subscription
topic compliance-change--integration-test compliance-change--integration-test-sub
for event in legaltags legaltagschanged recordstopic recordschangedtopic schemachangedtopic statuschangedtopic \
  indexing-progress file-stagingarea-topic workflowrunevent datasettopic registertopic registersubscription \
  notificationtopic; do
  topic "$event" "$event-sub"
  topic "${event}publish" "${event}publish-sub"
done

elasticsearch:
  image: community.opengroup.org:5555/osdu/platform/deployment-and-operations/base-containers-cimpl/elastic-bootstrap/elastic-bootstrap:f72735fb
  protocol: https
  host: elasticsearch-es-http
  port: 9200
  username: elastic

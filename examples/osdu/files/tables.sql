-- The tables that OSDU's services expect to find. It is run in each database, by its owner, and can be run again.

-- Most services keep JSON documents, in tables of one shape.
DO $$
DECLARE
  home text;
  name text;
BEGIN
  FOR home, name IN
    SELECT schema, unnest(names) FROM (VALUES
      ('partition', 'partition', '{PartitionProperty}'::text[]),
      ('legal', 'osdu', '{LegalTagOsm}'),
      ('schema', 'osdu', '{authority,entityType,schema_osm,source}'),
      ('schema', 'dataecosystem', '{system_authority,system_entity_type,system_schema_osm,system_source}'),
      ('storage', 'osdu', '{StorageRecord,StorageSchema,ReplayStatus}'),
      ('file', 'osdu', '{file_locations_osm}'),
      ('dataset', 'osdu', '{DeletedDataset}'),
      ('dataset', 'public', '{DmsServiceProperties}'),
      ('register', 'osdu', '{SUBSCRIPTION,DDMS,ACTION}'),
      ('workflow', 'osdu', '{workflow_osm,workflow_run_osm}'),
      ('workflow', 'system_workflow_namespace', '{system_workflow_osm}')
    ) AS wanted (database, schema, names) WHERE database = current_database()
  LOOP
    EXECUTE format('CREATE SCHEMA IF NOT EXISTS %I', home);
    EXECUTE format('CREATE TABLE IF NOT EXISTS %I.%I (
      pk bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY, id text NOT NULL UNIQUE, data jsonb NOT NULL)', home, name);
    EXECUTE format('CREATE INDEX IF NOT EXISTS %I ON %I.%I USING gin (data)', name || '_data', home, name);
  END LOOP;
END $$;

SELECT current_database() = 'entitlements' AS entitlements, current_database() = 'dataset' AS dataset,
  current_database() = 'well_delivery' AS wells \gset

\if :entitlements
  -- A schema with its owner's name is first on the search path.
  CREATE SCHEMA IF NOT EXISTS entitlements;
  CREATE TABLE IF NOT EXISTS "group" (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY, name varchar, description text, email varchar UNIQUE,
    partition_id varchar, UNIQUE (name, partition_id));
  CREATE TABLE IF NOT EXISTS member (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY, email varchar UNIQUE, partition_id varchar);
  CREATE TABLE IF NOT EXISTS app_id (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY, group_id bigint REFERENCES "group" ON DELETE CASCADE,
    app_id varchar);
  CREATE TABLE IF NOT EXISTS member_to_group (
    group_id bigint REFERENCES "group" ON DELETE CASCADE, member_id bigint REFERENCES member ON DELETE CASCADE,
    role varchar, PRIMARY KEY (group_id, member_id));
  CREATE TABLE IF NOT EXISTS embedded_group (
    parent_id bigint REFERENCES "group" ON DELETE CASCADE, child_id bigint REFERENCES "group" ON DELETE CASCADE,
    PRIMARY KEY (parent_id, child_id));
\elif :dataset
  -- Which service holds each kind of dataset.
  INSERT INTO "DmsServiceProperties" (id, data)
  SELECT kind, jsonb_build_object('datasetKind', kind, 'dmsServiceBaseUrl', url, 'apiKey', '',
    'isStorageAllowed', true, 'isStagingLocationSupported', true)
  FROM (VALUES
    ('dataset--File.*', 'http://file/api/file/v2/files'),
    ('dataset--FileCollection.*', 'http://file/api/file/v2/file-collections'),
    ('dataset--ConnectedSource.*', 'http://eds-dms/api/eds/v1/')
  ) AS holders (kind, url) ON CONFLICT DO NOTHING;
\elif :wells
  CREATE TABLE IF NOT EXISTS jdbc_entity (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY, data jsonb, relationships jsonb, deleted_at timestamptz);
\endif

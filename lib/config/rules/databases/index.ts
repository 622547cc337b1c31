import { checkDatabases, checkRestores } from "./databases";
import { checkClients, checkDatabaseNames } from "./names";
import { checkPostgresSettings } from "./parameters";

export const DATABASE_RULES = [checkDatabases, checkPostgresSettings, checkRestores, checkDatabaseNames, checkClients];

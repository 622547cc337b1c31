import { posix } from "node:path";
import * as z from "zod";
import { vaultValue } from "./secrets";
import * as is from "./values";
import { optional } from "./values";

// An address, a branch and a folder reach Git as arguments, Argo Workflows as templates and Argo CD as patterns. So
// each is made of characters that mean nothing to any of the three.
const HOST = /[a-zA-Z\d]+((\.|-+|_)[a-zA-Z\d]+)*/.source;
const LOOPBACK = /(localhost|127(\.\d{1,3}){3})/.source;
const USER = /\w[-\w.]*@/.source;
const PATH = /[\w~./]([-\w~./+]|%[\da-fA-F]{2})*/.source;
const URL_START = `https://${HOST}|ssh://${USER}${HOST}|(http|git)://${LOOPBACK}`;
const ADDRESS = new RegExp(`^((${URL_START})(:\\d{1,5})?/|${USER}${HOST}:)${PATH}$`);

const repository = z
  .string()
  .trim()
  .refine(
    (address) => !/^(https?:\/\/|(\w+:\/\/)?[^/:@]*:(?!\/\/)).*@/is.test(address),
    is.problem(
      "has a user, a password or a token in it, which would be in the plan and the state",
      "remove all from after // to the @; a private repository takes `delivery.credentials`",
    ),
  )
  .refine(
    (address) => !/^(http|git):/.test(address) || new RegExp(`^\\w+://${LOOPBACK}[:/]`).test(address),
    is.problem("is not encrypted, so anyone on the way could change what is deployed", "use its https or ssh address"),
  )
  .refine(
    (address) => !/^https:\/\/(github\.com(\/[^/]+){2}\/[^/]|.*\/-\/(tree|blob)\/)/.test(address),
    is.problem("is a page of a repository", "end it after the repository's name; a branch goes in `delivery.branch`"),
  )
  .regex(
    ADDRESS,
    is.problem(
      "is not the address of a Git repository",
      "write it like https://host/team/repo.git, git@host:team/repo.git or ssh://git@host/team/repo.git, with a space as %20",
    ),
  );

const branch = is.formatted(
  /^(?!HEAD$|refs\/|.*(\.\.|\.lock(\/|$)|\.$))\w[-\w.+]*(\/\w[-\w.+]*)*$/,
  "a branch's name",
  "write it like main or release/1.4, in letters, digits and -_.+/; leave it out for the repository's default",
);

/** What the product, or `init`, keeps at the top of a project. Names that start with a dot are refused as such. */
const TAKEN = /^(environments|live|azd|node_modules|cdktf\.out|dist)(\/|$)/i;

const folder = is.localPath
  .overwrite((path) => posix.normalize(path).replace(/\/$/, ""))
  .refine(
    (path) => !/^\.\.?(\/|$)/.test(path),
    is.problem("is not a folder inside the project", "name one, like gitops"),
  )
  .refine(
    (path) => /^\w[-\w.]*(\/\w[-\w.]*)*$/.test(path),
    is.problem("is not a plain folder's name", "use letters, digits and -_. and start no part with a dot or a hyphen"),
  )
  .refine(
    (path) => !TAKEN.test(path),
    is.problem("is in a folder that has another use", "give the manifests a folder of their own, like gitops"),
  );

const fromVault = z.strictObject({ keyVault: vaultValue });
const digits = is.formatted(/^[1-9]\d{0,17}$/, "a number", "use the id in digits, and not the client id or the name");

const credentials = z.strictObject({
  username: optional(z.union([is.reference, fromVault]), "With `password`, for a host that asks for one."),
  password: optional(fromVault, "For an https address: a token that may read the repository."),
  sshPrivateKey: optional(fromVault, "For an ssh address: a key with no passphrase."),
  githubAppPrivateKey: optional(fromVault, "For an https address: the private key of a GitHub App."),
  githubAppID: optional(digits, "That app's id."),
  githubAppInstallationID: optional(digits, "The id of that app's installation. Default: Argo CD looks it up."),
  githubAppEnterpriseBaseUrl: optional(
    is.formatted(/^https:\/\/[^\s@]+$/, "an https address", "write it like https://github.example.com/api/v3"),
    "The address of its API, on GitHub Enterprise.",
  ),
});

const signIn = z.strictObject({
  clientId: is.guid.describe("The client id of an app registration that trusts `argocd-server`."),
  readers: z.array(is.guid).default([]).describe("The object ids of groups that may see the apps."),
  admins: z.array(is.guid).default([]).describe("The object ids of groups that may also read logs, and sync."),
});

export const delivery = z.strictObject({
  engine: z
    .enum(["terraform", "argo"])
    .describe("What deploys the apps. With `terraform`, the other keys are ignored."),
  repository: optional(
    repository,
    "The Git repository that holds this project, by its https or ssh address. Required for `argo`.",
  ),
  branch: optional(branch, "The branch that the manifests are pushed to. Default: the repository's own."),
  path: folder.default("gitops").describe("The folder that `drydock render` writes to."),
  charts: z.array(is.reference).default([]).describe("Apps with `chart` that Argo delivers too, as plain manifests."),
  except: z.array(is.reference).default([]).describe("Apps that stay in Terraform, though Argo could carry them."),
  credentials: optional(credentials, "How Argo CD signs in to a private repository. Default: it does not."),
  signIn: optional(signIn, "Entra sign-in to Argo CD's interface. Default: nobody can sign in."),
});

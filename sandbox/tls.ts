import { isIP } from "node:net";
import { generate } from "selfsigned";

/** In PEM. The certificate is its own authority. */
export interface Certificate {
  readonly cert: string;
  readonly key: string;
}

/** A self-signed P-256 certificate for 127.0.0.1, localhost and any further names or addresses. */
export async function selfSignedCertificate(extraNames: readonly string[] = []): Promise<Certificate> {
  const altNames = ["127.0.0.1", "localhost", ...extraNames].map((name) =>
    isIP(name) ? { type: 7 as const, ip: name } : { type: 2 as const, value: name },
  );
  const { cert, private: key } = await generate([{ name: "commonName", value: "drydock sandbox" }], {
    keyType: "ec",
    curve: "P-256",
    algorithm: "sha256",
    extensions: [
      { name: "basicConstraints", cA: true, critical: true },
      { name: "keyUsage", digitalSignature: true, keyCertSign: true, critical: true },
      { name: "subjectAltName", altNames },
    ],
  });
  return { cert, key };
}

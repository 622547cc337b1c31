import { read, said } from "./support";

const many = (count) => Object.fromEntries(Array.from({ length: count }, (_, index) => [`/disk${index}`, "1Gi"]));

test.each([
  [{ "/data": "1Gi", "/logs": "32767Gi" }, []],
  [many(64), []],
  [{ "/data": "32Ti" }, [/^limit apps.queue.volumes.\/data: 32Ti is more than the largest.*use 32767Gi or less/]],
  [{ "/data": "8Mi" }, [/^capacity-doubt apps.queue.volumes.\/data: Azure makes no disk smaller than 1Gi/]],
  [many(65), [/^limit apps.queue.volumes: each of its 65 volumes is a disk/]],
  [{ "/data": "8GB" }, [/^invalid-value apps.queue.volumes.\/data/]],
])("volumes are held to what Azure makes and attaches (%#)", (volumes, findings) => {
  const file = read(`apps: { queue: ${JSON.stringify({ namespace: "shop", image: "example.com/queue:1", volumes })} }`);
  expect(said(file)).toEqual(findings.map((each) => expect.stringMatching(each)));
});

import { writeFileSync } from 'node:fs';
import { GENERATED } from './support/generated';

for (const [path, content] of Object.entries(GENERATED)) writeFileSync(path, content);

import './writing/faults.ts';
import './writing/formats.ts';
import './writing/load.ts';
import './writing/locks.ts';
import './writing/refusals.ts';
import './writing/rejects.ts';
import './writing/resume.ts';

import './broker.ts';
import './lanes.ts';
import './worker.ts';

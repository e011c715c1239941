import './checkpoint.ts';
import './explain.ts';
import './forecast.ts';
import './head.ts';
import './profile.ts';
import './run.ts';
import './tuning.ts';
import './usage.ts';

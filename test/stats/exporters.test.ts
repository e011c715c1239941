import './export/flatten.ts';
import './export/open-telemetry.ts';
import './export/prometheus.ts';

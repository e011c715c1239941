import './export/flatten.ts';
import './export/open-telemetry.ts';
import './export/pipelines.ts';
import './export/prometheus.ts';

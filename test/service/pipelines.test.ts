import '../stored/service.ts';
import './splitting.ts';
import './streaming.ts';
import './writing.ts';

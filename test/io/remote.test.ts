// One file, so that the tests of web servers run while the S3 server warms up.
import '../cli/bucket.ts';
import '../stored/bucket.ts';
import './remote/amazon.ts';
import './remote/bucket-reading.ts';
import './remote/bucket-writing.ts';
import './remote/web.ts';

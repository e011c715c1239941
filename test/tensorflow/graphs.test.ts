import './graphs.ts';

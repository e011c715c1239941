import './csv/damage.ts';
import './csv/engine.ts';
import './csv/heads.ts';
import './csv/oracles.ts';
import './csv/values.ts';

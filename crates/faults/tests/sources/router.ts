import { LoggerService } from '@backstage/backend-plugin-api';
import { InputError } from '@backstage/errors';

export function createRouter(store: Store, logger: LoggerService) {
  const router = Router();
  router.post('/orders', requirePermission(write), async (req, res) => {
    const name = req.body.name.trim();
    if (name === '') {
      throw new InputError('An order needs a name');
    }
    logger.info(`Saving ${name}`);
    await store.save(name, ['new']);
    res.status(201).json({ url: encodeURIComponent(name) });
  });
  return router;
}

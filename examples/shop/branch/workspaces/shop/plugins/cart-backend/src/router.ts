import { Router } from 'express';

export function createRouter(carts: Map<string, string[]>): Router {
  const router = Router();
  router.get('/carts/:id', (request, response) => {
    const items = carts.get(request.params.id);
    if (!items) {
      response.status(404).json({ error: 'No such cart' });
      return;
    }
    response.json({ items });
  });
  return router;
}

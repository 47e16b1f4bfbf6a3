// Thrust and CUB include CCCL's header of this name without using it. Its functions need the driver API, and so are left out.
#pragma once

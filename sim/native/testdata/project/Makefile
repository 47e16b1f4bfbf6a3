app: main.o launch.o twice.o
	g++ -o $@ -Wl,--start-group $^ -Wl,--end-group -L$(CUDA_HOME)/lib64 -lcudart -lnvidia-ml

main.o: main.cpp
	g++ -O2 -flto -MMD -I$(CUDA_HOME)/include -c $<

%.o: %.cu
	nvcc -ccbin g++ -gencode arch=compute_90,code=sm_90 -compress-mode=size -dc $<
